"""The named examples: a shipped settings file, and plain files made once into the user's cache."""

import os
from pathlib import Path

from courseatlas import SHIPPED, AtlasError, writing_to
from courseatlas.inputs.cache import code_hash, digest, file_hash, made_once, user_cache
from courseatlas.inputs.settings import Settings, load_settings

EXAMPLES = ["campus", "nottingham", "xuetangx", "helsinki", "oulad"]


def relative_path(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.as_posix()


def settings_path(name_or_path: str) -> Path:
    path = SHIPPED / "data" / name_or_path if name_or_path in EXAMPLES else Path(name_or_path).expanduser()
    path = (path / "institution.yml" if path.is_dir() else path).resolve()
    if not path.is_file():
        raise AtlasError(f"{name_or_path} is neither a settings file nor one of {', '.join(EXAMPLES)}.")
    return path


def locate(name_or_path: str) -> tuple[Settings, Path]:
    """An institution's settings, and the folder that its paths are relative to."""
    path = settings_path(name_or_path)
    settings, name = load_settings(path), path.parent.name
    if name not in EXAMPLES or path != (SHIPPED / "data" / name / "institution.yml").resolve():
        return settings, path.parent

    def make(folder: Path) -> None:
        if name == "campus":
            from courseatlas.inputs.simulator import write_campus

            write_campus(folder, settings.seed)
        else:
            from courseatlas.inputs.public import write_public

            write_public(name, folder, user_cache() / "downloads")

    code = code_hash("simulator", "simulated_log") if name == "campus" else code_hash("public")
    shipped = [file_hash(file) for file in sorted(path.parent.rglob("*")) if file.is_file() and file != path]
    with writing_to(user_cache()):
        return settings, made_once(user_cache() / f"{name}-{digest([code, shipped, settings.seed])}", make)
