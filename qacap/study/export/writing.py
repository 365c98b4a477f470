"""Writing an export in the format that its name asks for: all of it, or nothing."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from qacap.errors import QacapError, SettingError
from qacap.study.export.compare_files import CompareFiles
from qacap.study.export.dataset import File
from qacap.study.export.preview_files import PreviewFiles
from qacap.study.export.study_files import StudyFiles

PageFiles = CompareFiles | PreviewFiles
PAGE_FILES: dict[str, type[PageFiles]] = {
    "compare-page": CompareFiles,
    "preview-page": PreviewFiles,
}
_SUFFIXES = (".csv", ".jsonl", ".tex", ".zip")


def write_export(source: StudyFiles | PageFiles, output: Path, overwrite: bool = False) -> None:
    """A name with no suffix is a folder, and .zip is that folder in one file."""
    suffix = _suffix(output)
    if suffix:
        refuse_to_overwrite(output, overwrite)
    elif output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise QacapError(f"{output} exists and is not an empty folder. Name a new one.")
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", ".", output.parent) as scratch:
        draft = Path(scratch) / "export"
        match suffix:
            case ".csv":
                draft.write_bytes(source.table().as_csv())
            case ".jsonl":
                draft.write_bytes(source.table().as_jsonl())
            case ".tex":
                draft.write_text(source.latex(), encoding="utf-8")
            case ".zip":
                _write_zip(draft, source.folder())
            case _:
                _write_folder(draft, source.folder())
        if output.is_dir():
            # Someone's shell may be standing in this empty folder, so it stays.
            for each in list(draft.iterdir()):
                each.replace(output / each.name)
        else:
            draft.replace(output)


def _suffix(output: Path) -> str:
    suffix = output.suffix.lower()
    # The end of pilot-v1.2 is no format.
    if output.is_dir() or not suffix[1:2].isalpha():
        return ""
    if suffix not in _SUFFIXES:
        raise SettingError(
            f"qacap cannot export {suffix}. End the name in {', '.join(_SUFFIXES)}, or give a "
            "folder's name with no suffix."
        )
    return suffix


def refuse_to_overwrite(file: Path, overwrite: bool) -> None:
    """A file that holds anything is replaced only on request."""
    if not overwrite and file.exists() and file.stat().st_size:
        raise QacapError(f"{file} exists. Name another file, or add --force to replace it.")


def _write_folder(folder: Path, files: Iterable[File]) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _write_zip(file: Path, files: Iterable[File]) -> None:
    with ZipFile(file, "w") as archive:
        for name, content in files:
            is_picture = name.startswith("images/")
            archive.writestr(name, content, ZIP_STORED if is_picture else ZIP_DEFLATED)
