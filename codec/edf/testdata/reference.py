"""Print, as JSON, what pyedflib and scipy make of each recording that pyedflib opens."""

import json
import sys

import numpy as np
import pyedflib
from scipy.signal import welch

MICROVOLTS = {"V": 1e6, "mV": 1e3}


def log_powers(samples, rate, epoch, segment, bands):
    size = int(epoch * rate)
    epochs = samples[: len(samples) // size * size].reshape(-1, size)
    hertz, density = welch(epochs, rate, nperseg=round(segment * rate))
    inside = [(hertz >= b["low"] - 1e-9) & (hertz <= b["high"] + 1e-9) for b in bands]
    return [np.log10(density[:, band].mean(axis=1)).tolist() for band in inside]


def describe(reader, recipe):
    signals = []
    for i in range(reader.signals_in_file):
        samples, rate = reader.readSignal(i), reader.getSampleFrequency(i)
        signal = {"Samples": samples.tolist()}
        if rate >= 100 and np.ptp(samples) > 0:
            samples = samples * MICROVOLTS.get(reader.getPhysicalDimension(i), 1)
            segment = recipe["welch"]["segment_seconds"]
            signal["Powers"] = log_powers(
                samples, rate, recipe["epoch_seconds"], segment, recipe["bands"]
            )
        signals.append(signal)
    notes = [
        {"Onset": onset, "Duration": max(duration, 0), "Text": text}
        for onset, duration, text in zip(*reader.readAnnotations())
    ]
    return {"Signals": signals, "Annotations": notes}


files = {}
for path in sys.argv[2:]:
    try:
        reader = pyedflib.EdfReader(path)
    except OSError as error:
        print(error, file=sys.stderr)
        continue
    with reader:
        files[path] = describe(reader, json.loads(sys.argv[1]))
json.dump(files, sys.stdout)
