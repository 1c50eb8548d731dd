"""The named examples: a shipped settings file, and plain files made once into the user's cache."""

import os
from pathlib import Path

from platformdirs import user_cache_dir

from courseatlas import SHIPPED, AtlasError
from courseatlas.inputs.settings import Settings, load_settings
from courseatlas.inputs.store import code_hash, digest, file_hash, made_once

EXAMPLES = ["campus", "nottingham", "xuetangx", "oulad"]


def user_cache() -> Path:
    return Path(os.environ.get("COURSEATLAS_CACHE") or user_cache_dir("courseatlas")).expanduser().resolve()


def locate(name_or_path: str) -> tuple[Settings, Path]:
    """An institution's settings, and the folder that its paths are relative to."""
    path = SHIPPED / "data" / name_or_path if name_or_path in EXAMPLES else Path(name_or_path).expanduser()
    path = (path / "institution.yml" if path.is_dir() else path).resolve()
    if not path.is_file():
        raise AtlasError(f"{name_or_path} is neither a settings file nor one of {', '.join(EXAMPLES)}.")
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

    code = code_hash("simulator", "simulated_log", "relations") if name == "campus" else code_hash("public")
    shipped = [file_hash(file) for file in sorted(path.parent.rglob("*")) if file.is_file() and file != path]
    return settings, made_once(user_cache() / f"{name}-{digest(code, shipped, settings.seed)}", make)
