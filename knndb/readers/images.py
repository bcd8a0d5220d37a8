"""Image files, one example each. In a folder, each subfolder is a class."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from knndb.common import limits
from knndb.common.display import count
from knndb.common.errors import KnnError, first_line, listing, require_extra
from knndb.options.sources import ReadOptions
from knndb.readers.matrices import from_matrix
from knndb.readers.sheet import Sheet, check_width

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".apng", ".gif", ".webp", ".avif"),
    *(".tif", ".tiff", ".bmp", ".tga", ".pbm", ".pgm", ".ppm", ".pnm"),
)
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that exchange width and height
_SMALLER = "Make the images smaller, as with --size 32x32 or --grey."


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def read_image_folder(folder: Path, files: Sequence[Path], options: ReadOptions) -> Sheet:
    sheet = read_images([path for path in files if is_image(path)], folder, options)
    skipped = [path.relative_to(folder).as_posix() for path in files if not is_image(path)]
    if skipped:
        files_left = count(len(skipped), "file")
        sheet.notes.append(
            f"Skipped {files_left} in {folder} of no image type that knndb reads: {listing(skipped, 3)}."
        )
    return sheet


def read_images(paths: Sequence[Path], folder: Path | None, options: ReadOptions) -> Sheet:
    require_extra("PIL", "images")
    origin = str(folder or paths[0])
    size, is_grey = _format(origin, paths, options)
    check_width(origin, size[0] * size[1] * (1 if is_grey else 3), _SMALLER)
    pixels = np.stack([_pixels(path, size, is_grey) for path in paths])
    names = [path.relative_to(folder) if folder else path for path in paths]
    extras = {"file": np.array([name.as_posix() for name in names], object)}
    if folder and any(len(name.parts) > 1 for name in names):
        extras["label"] = np.array([name.parts[0] if len(name.parts) > 1 else None for name in names], object)
    sheet = from_matrix(origin, pixels, extras)
    sheet.id, sheet.label = "file", "label" if "label" in extras else None
    return sheet


def _format(origin: str, paths: Sequence[Path], options: ReadOptions) -> tuple[tuple[int, int], bool]:
    """The size and colouring to prepare the images in: as asked, or else as they all are."""
    from PIL import ExifTags, ImageOps

    sizes, modes = set(), set()
    for path in paths if options.size is None or options.grey is None else []:
        with _opened(path) as image:
            is_sideways = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
            sizes.add(ImageOps.exif_transpose(image).size if is_sideways else image.size)
            modes.add(image.mode)
    is_grey = all(mode[0] in "1LIF" for mode in modes) if options.grey is None else options.grey
    if options.size is not None:
        width, height = map(int, options.size.lower().split("x"))
        return (width, height), is_grey
    if len(sizes) > 1:
        raise KnnError(f"The images in {origin} differ in size. Choose one size, as with --size 32x32.")
    return sizes.pop(), is_grey


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from PIL import Image

    too_large = KnnError(f"{path} is larger than the limit of {limits.IMAGE_PIXELS:,} pixels.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.width * image.height > limits.IMAGE_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except KnnError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise KnnError(f"{path} cannot be read as an image: {first_line(error)}") from error


def _pixels(path: Path, size: tuple[int, int], is_grey: bool) -> Any:
    from PIL import Image, ImageOps

    with _opened(path) as opened:
        image: Any = ImageOps.exif_transpose(opened)
        is_16_bits = image.mode.startswith("I;16") or (image.mode == "I" and opened.format != "TIFF")
        if is_16_bits:  # Pillow would clip 16 bits to 8, not scale them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.mode in ("I", "F"):  # 32 bits have no white to scale by, so they keep their values
            grey = np.asarray(image.convert("F").resize(size, Image.Resampling.LANCZOS))
            return grey if is_grey else np.stack([grey] * 3, axis=-1)
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.asarray(image.convert("L" if is_grey else "RGB").resize(size, Image.Resampling.LANCZOS))
