"""Answers the requests of scipy.rs. Each is a line of JSON, and arrays travel as doubles."""

import json
import math
import sys

import numpy as np
from scipy import ndimage

names = {"np": np, "ndi": ndimage}
print("ready", flush=True)
while line := sys.stdin.buffer.readline():
    request = json.loads(line)
    if "name" in request:
        data = sys.stdin.buffer.read(8 * math.prod(request["shape"]))
        array = np.frombuffer(data, "<f8").reshape(request["shape"])
        names[request["name"]] = array.astype(request["dtype"])
    else:
        answer = np.asarray(eval(request["expression"], names), "<f8")
        print(json.dumps(answer.shape), flush=True)
        sys.stdout.buffer.write(answer.tobytes())
        sys.stdout.buffer.flush()
