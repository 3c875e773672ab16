"""The error for different content under a name that is taken."""

from rprec.errors import IS_COMMAND_LINE, InputError


class ConflictError(InputError):
    """`conflict` is one sentence, which a caller can combine with other advice."""

    def __init__(self, conflict: str, advice: str | None = None) -> None:
        option = "--replace" if IS_COMMAND_LINE.get() else 'replace=True (if_taken="replace" in db.run)'
        super().__init__(f"{conflict} {f'Give another run name, or {option}.' if advice is None else advice}".strip())
        self.conflict = conflict

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return ConflictError, (self.conflict, str(self).removeprefix(self.conflict).strip())
