"""The user's `config.toml`."""

from typing import Annotated

import msgspec

from ccprof.environment.folders import config_file
from ccprof.environment.thresholds import Thresholds
from ccprof.errors import CcprofError
from ccprof.model import Price


class Archive(msgspec.Struct, forbid_unknown_fields=True):
    """Copies of a transcript that the PreCompact hook saves."""

    enabled: bool = False
    keep_days: Annotated[int, msgspec.Meta(ge=1)] = 30
    keep_megabytes: Annotated[int, msgspec.Meta(ge=1)] = 1000


class Config(msgspec.Struct, forbid_unknown_fields=True):
    prices: dict[str, Price] = {}
    aliases: dict[str, str] = {}  # a model id as transcripts give it -> the model to price it as
    thresholds: Thresholds = msgspec.field(default_factory=Thresholds)
    archive: Archive = msgspec.field(default_factory=Archive)


def load_config() -> Config:
    path = config_file()
    try:
        with open(path, encoding="utf-8-sig") as file:
            return msgspec.toml.decode(file.read(), type=Config)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise CcprofError(f"Cannot use {path}: {error}") from error
