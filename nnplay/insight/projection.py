"""The last hidden layer, flattened onto the plane that best spreads the ten digits."""

from typing import NamedTuple

import numpy as np

from nnplay.data import mnist
from nnplay.recording import Frame

REACH = 2.6  # of the picture, in units of the points' spread


class Projection(NamedTuple):
    points: np.ndarray  # (digits, 2)
    labels: np.ndarray
    origin: np.ndarray  # the ten scores at the plane's centre
    slopes: np.ndarray  # (2, 10): how they change along it


def project(frame: Frame) -> Projection:
    hidden = frame.arrays["hidden"].astype(np.float64)
    labels = mnist.validation().labels[: len(hidden)]
    centre = hidden.mean(axis=0)
    members = np.eye(10)[labels]
    means = members.T @ (hidden - centre) / np.maximum(members.sum(axis=0), 1)[:, None]
    # Of all flat views, take the one that brings the digits' means closest to ten fixed places on
    # a circle. The picture then keeps its bearings from frame to frame. Look-alikes are neighbours.
    angles = 2 * np.pi * np.argsort([0, 6, 2, 1, 7, 9, 4, 8, 3, 5]) / 10
    places = 1.5 * np.column_stack([np.sin(angles), np.cos(angles)])
    similarity = means @ means.T
    damping = 0.05 * np.trace(similarity) / 10 + 1e-12
    to_plane = means.T @ np.linalg.solve(similarity + damping * np.eye(10), places)
    points = (hidden - centre) @ to_plane
    # The way back: the hidden values that are typical of a spot, by least squares.
    from_plane = np.linalg.lstsq(points, hidden - centre)[0]
    kernel, bias = frame.arrays["kernel"], frame.arrays["bias"]
    return Projection(points, labels, centre @ kernel + bias, from_plane @ kernel)
