import numpy as np
import pandas as pd
import pytest
from flow_files import write_fcs

from punctum import io
from punctum.io.fcs import count_data_sets

RAW = np.array([0, 256, 512, 1023])


def read(tmp_path, values=RAW, **options):
    path = write_fcs(tmp_path / "tube.fcs", {"FSC": np.ones(len(values)), "FL1": values}, **options)
    return io.read_fcs(path)


def test_real_files_read_to_their_expected_values(data_dir):
    for row in pd.read_csv(data_dir / "flow" / "expected.csv").itertuples():
        values = io.read_values(data_dir / "flow" / row.file, row.channel)
        assert (len(values), np.median(values)) == (row.events, pytest.approx(row.median, 1e-6))


def test_a_real_matrix_gives_the_medians_of_other_programs(data_dir):
    tube = io.read_fcs(data_dir / "flow" / "accuri.fcs").compensated()
    medians = [np.median(tube.channel(f"FL{n}-{kind}").values) for kind in "AH" for n in "1234"]
    expected = [32.991, 44.947, 91.813, 240.702, 45.470, 46.158, 92.147, 63.820]
    assert medians == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("datatype", "bits"), [("I", 16), ("I", 24), ("I", 32), ("I", 64), ("F", 32), ("D", 64)]
)
def test_every_width_and_byte_order(tmp_path, datatype, bits, order):
    tube = read(tmp_path, datatype=datatype, bits=bits, order=order)
    assert tube.channel("FL1").values.tolist() == RAW.tolist()


@pytest.mark.parametrize(("amplifier", "zero"), [("4,0", 1), ("4.0,0.1", 0.1)])
def test_a_log_amplified_channel_is_not_left_as_channel_numbers(tmp_path, amplifier, zero):
    channel = read(tmp_path, datatype="I", bits=16, P2R=1024, P2E=amplifier, P2G=5).channel("FL1")
    assert channel.values == pytest.approx(zero * np.array([1, 10, 100, 9910.458]))
    assert channel.saturated().tolist() == [False, False, False, True]


def test_float_data_with_a_log_keyword_are_not_exponentiated(tmp_path):
    assert read(tmp_path, P2R=1024, P2E="4,1").channel("FL1").values.tolist() == RAW.tolist()


@pytest.mark.parametrize(("gain", "divisor"), [(0, 1), (4, 4)])
def test_gain(tmp_path, gain, divisor):
    assert read(tmp_path, P2G=gain).channel("FL1").values == pytest.approx(RAW / divisor)


def test_bits_above_the_range_are_masked(tmp_path):
    tube = read(tmp_path, RAW + 2**15, datatype="I", bits=16, P2R=1024)
    assert tube.channel("FL1").values.tolist() == RAW.tolist()


@pytest.mark.parametrize(
    ("options", "warns"),
    [
        ({"header": (0, 0)}, False),
        ({"header": (4096, 4128)}, False),
        ({"BEGINDATA": None, "ENDDATA": None}, False),
        ({"BEGINDATA": 4142, "ENDDATA": 4173}, True),
        ({"header": (4000, 4127)}, True),
        ({"header": (5000, 9000)}, True),
    ],
)
def test_offsets_that_disagree(tmp_path, options, warns):
    tube = read(tmp_path, **options)
    assert tube.channel("FL1").values.tolist() == RAW.tolist()
    assert any("two places" in note for note in tube.notes) == warns


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"P2B": 24}, "do not suit"),
        ({"DATATYPE": None}, r"\$DATATYPE"),
        ({"DATATYPE": "A"}, r"\$DATATYPE"),
        ({"MODE": "U"}, "histograms"),
        ({"BYTEORD": "3,4,1,2"}, "byte order"),
        ({"TOT": 5}, "cut short"),
        ({"TOT": 0}, "no events"),
        ({"P2G": -1}, "gain"),
    ],
)
def test_kinds_that_cannot_be_read_name_their_cause(tmp_path, options, cause):
    with pytest.raises(ValueError, match=f"tube.fcs.*{cause}"):
        read(tmp_path, **options)


@pytest.mark.parametrize("length", [20, 100, 2000, 4100, -1])
def test_a_file_cut_short_says_so(tmp_path, length):
    path = write_fcs(tmp_path / "cut.fcs", {"FL1": RAW})
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"cut\.fcs.*cut short"):
        io.read_values(path, "FL1")


def test_a_file_is_known_by_its_content(tmp_path):
    assert io.read_values(write_fcs(tmp_path / "Data.001", {"A": RAW}), "a").tolist() == list(RAW)
    (tmp_path / "text.fcs").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="does not begin with 'FCS'"):
        io.read_values(tmp_path / "text.fcs", "a")


def test_channels_are_found_by_stain_unless_two_share_it(tmp_path):
    tube = read(tmp_path, P2S="VEGFR1 PE")
    assert tube.channel("vegfr1 pe").label == "VEGFR1 PE (FL1)"
    with pytest.raises(ValueError, match=r"called 'CD4'\. It has FSC, VEGFR1 PE \(FL1\)"):
        tube.channel("CD4")
    with pytest.raises(ValueError, match="could be FSC and FL1"):
        read(tmp_path, P1S="PE", P2S="PE").channel("PE")


def test_a_matrix_that_leaves_out_a_channel_and_reorders_the_rest(tmp_path):
    a, b, c = np.random.default_rng(0).uniform(1, 1000, (3, 50))
    columns = {"A": a + 0.1 * c, "B": b, "C": c + 0.25 * a}
    tube = io.read_fcs(write_fcs(tmp_path / "t.fcs", columns, SPILLOVER="2,C,A,1,0.1,0.25,1"))
    for channel, true in zip(tube.compensated().channels, (a, b, c), strict=True):
        assert channel.values == pytest.approx(true, abs=1e-3)


@pytest.mark.parametrize("matrix", ["2,FSC,FL9,1,0.1,0,1", "2,FSC,FL1,1,1,1,1", "2,FSC,FL1,1,0,0"])
def test_a_faulty_matrix_is_refused_only_when_applied(tmp_path, matrix):
    tube = read(tmp_path, SPILLOVER=matrix)
    assert tube.channel("FL1").values.tolist() == RAW.tolist()
    with pytest.raises(ValueError, match="compensation matrix cannot be used"):
        tube.compensated()


@pytest.mark.parametrize(
    "text",
    [
        "cell,VEGFR1\n1,1.5\n2,\n3,lost\n4,-2\n",
        "Mouse 3\n\ncell;vegfr1\n1;1,5\n2;\n3;lost\n4;-2\n",
    ],
)
def test_blanks_and_text_in_a_table_become_missing_values(tmp_path, text):
    (tmp_path / "cells.csv").write_text(text)
    values = io.read_values(tmp_path / "cells.csv", "VEGFR1")
    np.testing.assert_array_equal(values, [1.5, np.nan, np.nan, -2])


def test_a_workbook(tmp_path):
    pd.DataFrame({"cell": [1, 2, 3], "PE": [5.5, "?", 7]}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    np.testing.assert_array_equal(io.read_values(tmp_path / "a.xlsx", "PE"), [5.5, np.nan, 7])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v\n\n1\n2\n\n3\n\n\n", [1, 2, np.nan, 3]),
        ("v\r\r\n1\r\r\n2\r\r\n3\r\r\n", [1, 2, 3]),
        ("cell,v\n\n1,1\n,\n\n2,2\n3,\n4,4\n,\n", [1, 2, np.nan, 4]),
    ],
)
def test_rows_that_only_space_a_table_are_not_blank_values(tmp_path, text, expected):
    (tmp_path / "cells.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(io.read_values(tmp_path / "cells.csv", "v"), expected)


@pytest.mark.parametrize(
    "name", ["plain", "matrix_in_supplemental_text", "empty_value_before_matrix", "fcs2_dfc"]
)
def test_a_matrix_is_found_wherever_it_is_kept(data_dir, name):
    tube = io.read_fcs(data_dir / "cases" / "fcs" / f"{name}.fcs").compensated()
    assert np.median(tube.channel("PE-A").values) == pytest.approx(1098, rel=0.005)


def test_a_file_that_does_not_count_its_events(data_dir):
    values = io.read_values(data_dir / "cases" / "fcs" / "fcs2_no_total.fcs", "PE-A")
    assert (len(values), round(np.median(values))) == (3000, 2804)


def test_spaces_before_keywords_blank_offsets_and_a_doubled_delimiter(tmp_path):
    path = write_fcs(tmp_path / "a.fcs", {"FL1": RAW}, header=(0, 0), P1S="CD4//8", COM="", X="y")
    stored = path.read_bytes()
    text = stored[58:4096].rstrip().replace(b"/$", b"/  $")
    header = stored[:10] + b"%8d%8d" % (58, 57 + len(text)) + b" " * 32
    path.write_bytes((header + text).ljust(4096) + stored[4096:])
    assert io.read_values(path, "CD4/8").tolist() == RAW.tolist()


def test_each_data_set_of_a_plate_is_a_tube(tmp_path):
    wells = [
        write_fcs(tmp_path / "well", {"FL1": RAW + n}, NEXTDATA=4112 if n < 2 else 0).read_bytes()
        for n in range(3)
    ]
    (path := tmp_path / "plate.fcs").write_bytes(b"".join(wells))
    assert count_data_sets(path) == 3
    assert [io.read_fcs(path, n).channel("FL1").values[0] for n in (1, 2, 3)] == [0, 1, 2]
    assert "3 data sets" in io.read_fcs(path).notes[0]
    with pytest.raises(ValueError, match="no data set 4"):
        io.read_fcs(path, 4)


def test_a_list_mode_file_that_holds_its_events_twice_is_one_tube(data_dir):
    assert count_data_sets(data_dir / "flow" / "gallios.lmd") == 1


@pytest.mark.parametrize(
    ("keywords", "note"),
    [
        ({"SPILLOVER": "2,FSC,FL1"}, "no numbers"),
        ({"DFC1TO2": 20, "X/1/@P1GAIN": 1}, "before saving"),
        ({"SPILLOVER": "2,FSC,FL1,1,0,0,1"}, ""),
    ],
)
def test_matrices_that_are_not_to_be_applied(tmp_path, keywords, note):
    tube = read(tmp_path, **keywords)
    assert tube.stored_spillover() is None
    assert note in "".join(tube.notes)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("packed", [True, False])
def test_ten_bit_values_packed_or_in_whole_words(tmp_path, order, packed):
    values = np.random.default_rng(0).integers(0, 1024, (9, 3))
    columns = dict(zip("ABC", values.T, strict=True))
    options = {"datatype": "I", "bits": 10, "order": order}
    path = write_fcs(tmp_path / "a.fcs", columns, **options)
    if packed:
        flat = values.ravel().tolist()
        shifts = range(0, 270, 10) if order == "<" else range(262, -8, -10)
        whole = sum(value << shift for value, shift in zip(flat, shifts, strict=True))
        write_fcs(path, columns, **options, header=(4096, 4129), ENDDATA=4129)
        data = whole.to_bytes(34, "little" if order == "<" else "big")
        path.write_bytes(path.read_bytes()[:4096] + data)
    read_back = [channel.values for channel in io.read_fcs(path).channels]
    assert np.array_equal(read_back, values.T)
