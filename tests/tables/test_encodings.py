"""Short and long files in the Windows code pages keep their names."""

import pytest

HEADERS = {
    "cp1252": [
        *("Temp (°C);Length (µm)", "Conc (µg/mL);OD", "Price (£);Qty", "Time;Value ± SD"),
        *("Größe;Höhe", "Température;Durée", "Año;Producción", "Concentração;Absorção"),
        *("Preis (€);Fläche (m²)", "Måling;Højde", "Città;Velocità", "Wavelength (Å);Counts"),
    ],
    "cp1250": ["Síť;Napětí"],
    "cp1251": ["Температура;Давление", "Цена;Площадь"],
    "cp1253": ["Θερμοκρασία;Πίεση"],
    "cp932": ["サンプル①;吸光度", "気温(℃);売上"],
    "gbk": ["温度;压力"],
    "cp949": ["온도;압력"],
    "utf-8": ["R (Ω);Łódź"],
    "utf-16": ["温度;Größe"],
}


def table(header, n_rows):
    return header + "\r\n" + "".join(f"{n},25;{n % 7},5\r\n" for n in range(n_rows))


@pytest.mark.parametrize("n_rows", [5, 15_000])
@pytest.mark.parametrize(("encoding", "header"), [(e, h) for e in HEADERS for h in HEADERS[e]])
def test_names(save, read, encoding, header, n_rows):
    assert list(read(save(table(header, n_rows), encoding=encoding)).columns) == header.split(";")


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le", "utf-16-be", "utf-32"])
def test_an_encoding_that_has_to_be_named(save, read, encoding):
    path = save(table("Długość;Ciężar", 5), encoding=encoding)
    assert list(read(path, encoding=encoding).columns) == ["Długość", "Ciężar"]


@pytest.mark.parametrize("n_bytes", [20, 21])
def test_the_guess_does_not_stop_within_a_character(save, read, monkeypatch, n_bytes):
    monkeypatch.setattr("polyridge.tables.formats.decoding._GUESS_BYTES", n_bytes)
    assert read(save("k,y\n" + "éééééé,1\n" * 9)).columns["k"] == ["éééééé"] * 9
