"""The judge's settings. They are saved with a run, so they name the key and never hold it."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class JudgeConfig(BaseModel):
    model_config = ConfigDict(extra="forbid")

    judge_model: str | None = Field(default=None, min_length=1)
    """The judge's model. With none, no judge is asked."""
    judge_base_url: str | None = None
    """The judge's OpenAI-compatible endpoint. Required with a model."""
    judge_api_key_var: str = Field(default="JUDGE_API_KEY", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of the environment variable that holds the endpoint's key."""
    judge_gate: bool = True
    """Whether the judge is asked."""
    judge_strict: bool = True
    """Whether a reply goes unscored when the judge fails. If not, its credit is paid unchecked."""
    judge_votes: int = Field(default=3, ge=1, le=25)
    """Requests for each decision, sent in parallel."""
    judge_max_retries: int = Field(default=2, ge=0, le=10)
    """Further attempts before a vote counts as failed."""
    judge_timeout: float = Field(default=180.0, gt=0, allow_inf_nan=False)
    """Seconds for a vote with all its retries. Each attempt gets an equal share."""
    judge_concurrency: int = Field(default=32, ge=1)
    """The most requests that one process has in flight."""

    @property
    def judged(self) -> bool:
        return self.judge_model is not None and self.judge_gate

    @field_validator("judge_base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an http or https URL, such as http://127.0.0.1:8000/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "is saved with the run, so it takes no password or query; "
                "put the key in the variable that judge_api_key_var names"
            )
        return url.rstrip("/")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.judged and self.judge_base_url is None:
            raise ValueError("judge_model needs judge_base_url: the key goes to no default host")
        if self.judge_gate and self.judge_base_url is not None and self.judge_model is None:
            raise ValueError("judge_base_url needs judge_model, or no judge would be asked")
        return self
