"""Scenes of coloured shapes with captions and questions, and a small model that learns them."""

from rprec.synthetic.protocol import Model
from rprec.synthetic.suite import Suite, build_eval_suite

__all__ = ["Model", "Suite", "build_eval_suite"]
