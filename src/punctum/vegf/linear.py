"""Solving (shift I - J) x = b, which is most of the cost of a stiff step.

Cells meet only through the two free ligands, so J is an arrowhead: one small block for each class
of cells, and a border of soluble species. Eliminating the blocks makes the cost linear in the
number of classes, and lets numpy work along classes and scenarios at once.
"""

import functools
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from punctum.vegf.network import Array, Network, System
from punctum.vegf.reactions import LIGANDS

Solve = Callable[[Array], Array]
Equation = Callable[[float, Array], Array]


def factorise(system: System, amounts: Array, shift: float) -> Solve:
    """Return a function that solves (shift I - J) x = b, with J taken at ``amounts``."""
    method = _dense if system.is_small else _arrowhead
    return method(system.network, system.derivatives(amounts), shift)


def equations(system: System) -> tuple[Equation, Equation]:
    """Return one small scenario's right-hand side and dense Jacobian, as scipy takes them."""
    network, n = system.network, system.network.n_species
    stoichiometry = network.stoichiometry.toarray() * system.rate_constants[:, 0]
    first, second, padded = network.first, network.second, np.ones(n + 1)

    def change(_: float, amounts: Array) -> Array:
        padded[:n] = amounts
        return stoichiometry.dot(padded[first] * padded[second])

    def jacobian(_: float, amounts: Array) -> Array:
        return -(_dense_scatter(network) @ system.derivatives(amounts[:, None])).reshape(n, n).T

    return change, jacobian


@functools.lru_cache(maxsize=16)
def _dense_scatter(network: Network) -> sparse.csc_array:
    n = network.n_species
    return network.scatter(network.term_columns * n + network.terms.row, n * n).tocsc()


def _dense(network: Network, derivatives: Array, shift: float) -> Solve:
    n = network.n_species
    flat = _dense_scatter(network) @ derivatives[:, 0]
    flat[:: n + 1] += shift
    factors, pivots, _ = lapack.dgetrf(flat.reshape(n, n).T, overwrite_a=True)
    return lambda b: lapack.dgetrs(factors, pivots, b)[0]


@functools.lru_cache(maxsize=16)
def _arrowhead_scatter(network: Network) -> tuple[sparse.csr_array, list[int]]:
    """Lay out the border, then for each surface a square of (molecules + ligands) per class."""
    rows, columns, n = network.terms.row, network.term_columns, network.n_soluble
    positions = rows.astype(np.intp) * n + columns
    on_surface = np.maximum(rows, columns)
    starts = [n * n]
    for block in network.blocks:
        here = (on_surface >= block.rows.start) & (on_surface < block.rows.stop)
        row, column = (
            np.where(
                index < n,
                block.n_molecules + index - block.ligands.start,
                (index - block.rows.start) // block.n_classes,
            )
            for index in (rows[here], columns[here])
        )
        side = block.n_molecules + len(LIGANDS)
        in_class = (on_surface[here] - block.rows.start) % block.n_classes
        positions[here] = starts[-1] + (row * side + column) * block.n_classes + in_class
        starts.append(starts[-1] + side * side * block.n_classes)
    return network.scatter(positions, starts[-1]), starts[:-1]


def _arrowhead(network: Network, derivatives: Array, shift: float) -> Solve:
    scatter, starts = _arrowhead_scatter(network)
    n, n_scenarios = network.n_soluble, derivatives.shape[1]
    border, *stores = np.split(scatter @ derivatives, starts)
    border = border.reshape(n, n, n_scenarios)
    squares = []
    for block, store in zip(network.blocks, stores, strict=True):
        m, side = block.n_molecules, block.n_molecules + len(LIGANDS)
        square = store.reshape(side, side, block.n_classes, n_scenarios)
        _exchange(square, m, shift)
        border[block.ligands, block.ligands] += square[m:, m:].sum(axis=2)
        squares.append(square)
    _exchange(border, n, shift)

    def solve(b: Array) -> Array:
        x = b.copy()
        for block, square in zip(network.blocks, squares, strict=True):
            m = block.n_molecules
            own = x[block.rows].reshape(m, block.n_classes, n_scenarios)
            product = np.einsum("ijks,jks->iks", square[:, :m], own)
            own[:] = product[:m]
            x[block.ligands] -= product[m:].sum(axis=1)
        x[:n] = np.einsum("ijs,js->is", border, x[:n])
        for block, square in zip(network.blocks, squares, strict=True):
            m = block.n_molecules
            response = np.einsum("ijks,js->iks", square[:m, m:], x[block.ligands])
            x[block.rows] += response.reshape(-1, n_scenarios)
        return x

    return solve


def _exchange(square: Array, m: int, shift: float) -> None:
    """Turn [[A, B], [C, D]] into [[A⁻¹, -A⁻¹B], [CA⁻¹, D - CA⁻¹B]] in place, along later axes.

    A is the first ``m`` rows and columns, plus ``shift`` on its diagonal. No pivoting is needed:
    each diagonal entry is the shift plus all of that species' losses.
    """
    square[range(m), range(m)] += shift
    for p in range(m):
        inverse = 1 / square[p, p]
        row = square[p] * -inverse
        row[p] = inverse
        column = square[:, p].copy()
        square[:, p] = 0
        square += column[:, None] * row
        square[p] = row
