"""The files in export/. The clients talk to stand-ins, and to TF Serving itself where it is installed."""

import json
import re
import runpy
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
import yaml
from google.protobuf import text_format
from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2, prediction_service_pb2_grpc
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import tfpcd

KIT = Path(__file__).parents[2] / "export"
FAR = np.array([500_000.0, 4_000_000.0, 100.0])


def test_the_configs_fit_each_other():
    (model,) = text_format.Parse(
        (KIT / "models.config").read_text(), ModelServerConfig()
    ).model_config_list.config
    service = yaml.safe_load((KIT / "compose.yaml").read_text())["services"]["tfpcd"]
    assert service["image"].startswith("tensorflow/serving:")
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    mounts = dict(volume.rsplit(":", 2)[1::-1] for volume in service["volumes"])
    assert mounts.pop(model.base_path).startswith("${MODEL")
    assert all(target in service["command"] and (KIT / source).is_file() for target, source in mounts.items())
    deadline = re.search(r'"--timeout", type=float, default=(\d+)', (KIT / "client.py").read_text())[1]
    assert f"--rest_api_timeout_in_ms={deadline}000" in service["command"].split()
    batching = (KIT / "batching.config").read_text()
    assert "pad_variable_length_inputs: false" in batching and "allowed_batch_sizes" not in batching


def rest_stand_in(serve, folder):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/models/tfpcd:predict"
            inputs = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            try:
                status, body = 200, {"outputs": serve(folder, **inputs)["output_points"].tolist()}
            except tf.errors.InvalidArgumentError as error:
                status, body = 400, {"error": error.message}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server.server_port
        server.shutdown()


def grpc_stand_in(serve, folder):
    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def GetModelMetadata(self, request, context):
            response = get_model_metadata_pb2.GetModelMetadataResponse()
            signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=serve.signatures(folder))
            response.metadata["signature_def"].Pack(signatures)
            return response

        def Predict(self, request, context):
            wanted = serve.signatures(folder)["serving_default"].inputs
            assert all(request.inputs[name].dtype == wanted[name].dtype for name in wanted)
            try:
                answer = serve(
                    folder, **{name: tf.make_ndarray(value) for name, value in request.inputs.items()}
                )
            except tf.errors.InvalidArgumentError as error:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, error.message)
            return predict_pb2.PredictResponse(
                outputs={k: tf.make_tensor_proto(v) for k, v in answer.items()}
            )

    server = grpc.server(ThreadPoolExecutor(1))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
    server.stop(0)


def real_server(protocol, folder, scratch):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = {"grpc": a.getsockname()[1], "rest": b.getsockname()[1]}
    config = scratch / "models.config"
    config.write_text((KIT / "models.config").read_text().replace("/models/tfpcd", str(folder.parent)))
    command = [
        "tensorflow_model_server",
        f"--port={ports['grpc']}",
        f"--rest_api_port={ports['rest']}",
        f"--model_config_file={config}",
        "--enable_batching",
        f"--batching_parameters_file={KIT / 'batching.config'}",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("Exporting HTTP/REST API" in line for line in process.stderr), "The server did not start."
        yield ports[protocol]
        process.kill()


@pytest.fixture(params=["stand-in", "tensorflow_model_server"])
def port(request, protocol, kind, exported, serve, tmp_path):
    folder = exported(kind)[1]
    if request.param == "stand-in":
        yield from {"rest": rest_stand_in, "grpc": grpc_stand_in}[protocol](serve, folder)
    elif shutil.which(request.param):
        yield from real_server(protocol, folder, tmp_path)
    else:
        pytest.skip("tensorflow_model_server is not on PATH.")


@pytest.mark.parametrize("kind", ["noise_learn", "upsampler"])
@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_a_client_sends_a_file_and_saves_the_answer(
    protocol, kind, port, exported, clouds, tmp_path, monkeypatch
):
    def client(output, count):
        words = [tmp_path / "in.npy", "--output", tmp_path / output, "--num_points", count, "--seed", 3]
        monkeypatch.setattr("sys.argv", ["client", *map(str, words), "--server", f"127.0.0.1:{port}"])
        runpy.run_path(str(KIT / f"{protocol}_client.py"), run_name="__main__")

    monkeypatch.syspath_prepend(KIT)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    model, points = exported(kind)[0], clouds[0] + FAR
    np.save(tmp_path / "in.npy", points)
    client("out.npy", 300)
    wanted = (
        model.upsample(points, 300, 3).points if kind == "upsampler" else model.reconstruct(points, 300, 3)
    )
    found = tfpcd.read_cloud(tmp_path / "out.npy").points
    assert len(found) == 300 and tfpcd.metrics.cloud_distances(found, wanted).mean() < (
        0.02 if kind == "upsampler" else 1e-4
    )
    with pytest.raises(SystemExit, match="num_points must be at least 1"):
        client("refused.npy", 0)
    with pytest.raises(SystemExit, match="out.npy exists already"):
        client("out.npy", 300)
