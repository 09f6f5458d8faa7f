"""A tokenizer for rewards that count, decode or end with tokens, where the model's is not at hand."""

import re
from collections.abc import Iterable
from typing import Any, NoReturn

from rewardspec.trainers import arguments
from rewardspec.trainers.arguments import END_OF_TEXT
from rewardspec.trainers.chat_templates import CHAT_ML, templated
from rewardspec.trainers.errors import cannot_call

_NAME = re.compile(r"_*(\w+_)?(tokenizer|tok|processing_class)|\w+Tokenizer(Fast)?", re.IGNORECASE)


def is_tokenizer_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


class Tokenizer:
    """It cuts text as the made-up `completion_ids` do, and has the common methods of transformers'."""

    eos_token = pad_token = CHAT_ML.end
    eos_token_id = pad_token_id = END_OF_TEXT
    bos_token = bos_token_id = None

    @staticmethod
    def note(name: str) -> str:
        return f"`{name}` is a stand-in, whose tokens are short pieces of words"

    def from_pretrained(self, *args: Any, **keywords: Any) -> "Tokenizer":
        return self

    def encode(
        self,
        text: str,
        *more: Any,
        add_special_tokens: bool = True,
        truncation: Any = False,
        max_length: int | None = None,
        **options: Any,
    ) -> list[int]:
        if more or isinstance(text, list | tuple):
            _lacks("more than one text")
        for name in (name for name, value in options.items() if value and name != "verbose"):
            _lacks(f"`{name}=`")
        if max_length is not None and truncation is not True:
            _lacks("`max_length=` without `truncation=True`")
        return arguments.token_ids(text)[:-1][:max_length]

    def tokenize(self, text: str, *more: Any, **options: Any) -> list[str]:
        return [self.decode(each) for each in self.encode(text, *more, **options)]

    def __call__(self, text: Any, *more: Any, **options: Any) -> "_Encoding":
        if not isinstance(text, list | tuple):
            ids = self.encode(text, *more, **options)
            return _Encoding(input_ids=ids, attention_mask=[1] * len(ids))
        batch = [self(each, *more, **options) for each in text]
        return _Encoding({key: [x[key] for x in batch] for key in ("input_ids", "attention_mask")})

    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **_: Any) -> str:
        ids = [token_ids] if isinstance(token_ids, int) else token_ids
        end = "" if skip_special_tokens else self.eos_token
        return "".join(end if x == END_OF_TEXT else arguments.piece_of(x) for x in ids)

    def batch_decode(self, sequences: Iterable[Any], *more: Any, **options: Any) -> list[str]:
        return [self.decode(each, *more, **options) for each in sequences]

    def apply_chat_template(self, conversation: Any, tokenize: bool = True, **options: Any) -> Any:
        text = templated(CHAT_ML, conversation)
        shape = {name: value for name, value in options.items() if name.startswith("return_")}
        cut = {name: options[name] for name in ("truncation", "max_length") if name in options}
        return self.encode(text, **shape, **cut) if tokenize else text

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> NoReturn:
        _lacks("the length")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        _lacks(f"`{name}`")


class _Encoding(dict[str, Any]):
    def __missing__(self, key: Any) -> NoReturn:
        _lacks(f"`{key}`")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


def _lacks(what: str) -> NoReturn:
    cannot_call(f"it uses {what} of a tokenizer, and the real one is not at hand")
