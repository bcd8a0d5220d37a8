"""Images and NumPy arrays read as Pillow and NumPy mean them."""

from pathlib import Path

import numpy as np
import pytest
from conftest import rows, run, write
from PIL import ExifTags, Image
from sheets import cells, cells_of, sheet_of


def test_images_are_prepared_as_the_dataset_s_were():
    for kind, colour in ("dark", (20, 0, 0)), ("light", (200, 250, 250)):
        Path("pictures", kind).mkdir(parents=True)
        for size in 8, 12:
            Image.new("RGB", (size, 10), colour).save(f"pictures/{kind}/{size}.png")
    write("pictures/dark/notes.txt", "not an image")
    assert "--size" in run("load d pictures", 1).stderr
    run("load d pictures --size 4x3 --grey")
    Image.new("RGBA", (50, 50)).save("clear.png")
    Image.new("I;16", (5, 5), 2000).save("deep.png")
    assert [(row["query"], row["prediction"]) for row in rows("classify d clear.png deep.png -k 1")] == [
        ("clear.png", "light"),
        ("deep.png", "dark"),
    ]
    assert rows("evaluate d pictures -k 1")[0]["accuracy"] == "1.0"
    run("explain run-1 deep.png --plot why.png")
    Image.new("1", (8000, 8000)).save("huge.png")
    assert "50,000,000 pixels" in run("classify d huge.png", 1).stderr
    assert "cannot be read as an image" in run(f"classify d {write('bad.png', 'text')}", 1).stderr


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp"])
def test_a_photo_is_turned_as_its_exif_says(suffix):
    upright = Image.fromarray(np.array([[0, 50], [100, 150], [200, 250]], np.uint8))
    upright.save("upright.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(f"turned.{suffix}", exif=exif, lossless=True)
    sheet = sheet_of([f"turned.{suffix}", "upright.png"], grey=True)
    assert sheet.image_size == "2x3"
    assert [column.to_pylist() for column in sheet.columns[:6]] == [[shade, shade] for shade in range(0, 251, 50)]


@pytest.mark.parametrize("pixels", [np.int32([[30, 200]]), np.int32([[-5, 100_000]]), np.float32([[0.25, 0.75]])])
def test_pixels_of_32_bits_keep_their_values(pixels):
    Image.fromarray(pixels).save("deep.tif")
    found = cells_of("deep.tif")
    assert found["pixel_0_0"] + found["pixel_0_1"] == pixels[0].tolist()


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_pixels_of_16_bits_are_scaled_to_8(suffix):
    Image.fromarray(np.uint16([[65_535, 2560]])).save(f"deep.{suffix}")
    found = cells_of(f"deep.{suffix}")
    assert found["pixel_0_0"] + found["pixel_0_1"] == [255, 10]


def test_a_folder_s_other_files_are_counted():
    Path("photos").mkdir()
    for name in "a.jfif", "b.avif", "c.JPG":
        Image.new("RGB", (2, 2)).save(f"photos/{name}")
    write("photos/.DS_Store", "")
    assert sheet_of("photos").notes == []
    write("photos/d.heic", "")
    write("photos/e.txt", "")
    sheet = sheet_of("photos")
    assert cells(sheet)["file"] == ["a.jfif", "b.avif", "c.JPG"]
    assert "2 files" in sheet.notes[0] and "'d.heic'" in sheet.notes[0]


@pytest.mark.parametrize("kind", [int, float, str, object])
def test_a_masked_array_keeps_its_mask(db, kind):
    matrix = np.ma.masked_equal([[1, -99], [2, 5], [3, 7]], -99).astype(kind)
    db.load("d", matrix)
    assert db.datasets.export("d")["1"] == [None, 5, 7]


def test_a_matrix_is_chosen_by_its_exact_name_first():
    np.savez("in.npz", X=[[1]], x=[[2]])
    assert [cells_of("in.npz", table=name) for name in "Xx"] == [{"0": [1]}, {"0": [2]}]
