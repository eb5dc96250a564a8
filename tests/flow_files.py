"""Writes FCS files for tests, faults included."""

import numpy as np

BEAD_LEVELS = [474, 5359, 23843, 62336]


def write_fcs(path, columns, *, datatype="F", bits=32, order="<", header=None, **keywords):
    """Write ``columns`` (name to values). Keywords override the defaults, and None drops one."""
    table = np.column_stack(list(columns.values()))
    if datatype == "I":
        octets = table.astype("<u8").view("u1").reshape(*table.shape, 8)[..., : -(-bits // 8)]
        data = (octets if order == "<" else octets[..., ::-1]).tobytes()
    else:
        data = table.astype(f"{order}f{bits // 8}").tobytes()
    start = 4096
    stop = start + len(data) - 1
    text = {"BEGINDATA": start, "ENDDATA": stop, "DATATYPE": datatype, "MODE": "L"}
    text |= {"BYTEORD": "1,2,3,4" if order == "<" else "4,3,2,1", "NEXTDATA": 0}
    text |= {"PAR": len(columns), "TOT": len(table)}
    for n, name in enumerate(columns, 1):
        text |= {f"P{n}N": name, f"P{n}B": bits, f"P{n}R": 262144, f"P{n}E": "0,0"}
    pairs = "".join(f"/${k}/{v}" for k, v in (text | keywords).items() if v is not None) + "/"
    offsets = (58, 57 + len(pairs), *(header or (start, stop)), 0, 0)
    head = "FCS3.1    " + "".join(f"{offset:8d}" for offset in offsets)
    path.write_bytes((head + pairs).encode().ljust(start) + data)
    return path


def bead_signal(levels=BEAD_LEVELS, counts=1000, gain=0.5, slope=1.0, seed=0):
    """Return the fluorescence of beads that carry ``levels`` molecules."""
    molecules = np.repeat(levels, counts)
    return gain * molecules**slope * np.random.default_rng(seed).lognormal(0, 0.08, len(molecules))
