"""A judge that can take credit away and never add it. The HTTP client loads only when used."""

from rewardspec.judge.config import JudgeConfig
from rewardspec.judge.gate import Consultation, Judge, JudgeError, JudgeGate
from rewardspec.judge.prompt import PROMPT_VERSION, Brief, Question

__all__ = [
    "PROMPT_VERSION",
    "Brief",
    "Consultation",
    "Judge",
    "JudgeConfig",
    "JudgeError",
    "JudgeGate",
    "Question",
]
