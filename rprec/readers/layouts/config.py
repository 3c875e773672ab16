"""`eval_config.yaml`."""

from typing import Any, Literal

import msgspec
import yaml

from rprec.core import limits
from rprec.errors import warn
from rprec.readers.formats.source import Source

_ADVICE = {
    "truncation_policy": "It must be strict or pad.",
    "subset_prompts": "It must be a list, with quotes around a prompt that has a colon or is `yes` or `no`.",
}


class _Settings(msgspec.Struct):
    deduplicate_ground_truth: bool | None = None
    truncation_policy: Literal["strict", "pad"] | None = None
    num_workers: int | None = None
    subset_prompts: list[str] | None = None


class _Loader(yaml.SafeLoader):
    """Keeps numbers and dates as written, since YAML would turn the id `010` into 8."""


for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_settings(source: Source) -> dict[str, Any]:
    """The settings under `evaluation:` that are not null. Other sections belong to other tools."""
    with source.open_text(limits.CONFIG_BYTES) as stream:
        text = stream.read()
    try:
        _check_limits(source, text)
        document = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, KeyError) as error:
        raise source.make_error(f"it is not plain YAML: {error}") from error
    section = document.get("evaluation") if isinstance(document, dict) else None
    known_keys = _Settings.__struct_fields__
    if not isinstance(section, dict):
        raise source.make_error(f"it has no settings under `evaluation:`. They are: {', '.join(known_keys)}.")
    for key in (key for key in section if key not in known_keys):
        warn(f"{source.label}: evaluation.{key} is not used. The settings are: {', '.join(known_keys)}.")
    values = {k: v.strip().lower() if isinstance(v, str) else v for k, v in section.items() if k in known_keys}
    try:
        settings = msgspec.convert(values, _Settings, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        key = path.strip(".`").partition("[")[0]
        raise source.make_error(f"{cause}. {_ADVICE.get(key, 'Correct it.')}", f"evaluation.{key}") from error
    return {key: value for key, value in msgspec.structs.asdict(settings).items() if value is not None}


def _check_limits(source: Source, text: str) -> None:
    depth = alias_count = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        alias_count += isinstance(event, yaml.AliasEvent)
        if depth > limits.CONFIG_NESTING or alias_count > limits.CONFIG_ALIASES:
            raise source.make_error(
                f"it is over the limit of {limits.CONFIG_NESTING} levels or {limits.CONFIG_ALIASES} aliases."
            )
