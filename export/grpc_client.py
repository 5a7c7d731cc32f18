"""Sends a cloud file to TF Serving over gRPC, and saves the answer."""

import argparse

import client
import grpc
import numpy as np

from tfpcd import UserError, process

process.import_tensorflow_quietly()

import tensorflow as tf  # noqa: E402
from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2, prediction_service_pb2_grpc  # noqa: E402


def predict(request: dict[str, np.ndarray], options: argparse.Namespace) -> np.ndarray:
    model = {"name": options.model}
    # By default gRPC refuses an answer above 4 MB, which is 350,000 points.
    with grpc.insecure_channel(options.server, [("grpc.max_receive_message_length", -1)]) as channel:
        server = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        try:
            # The signature says whether the model takes float32 or float64.
            query = get_model_metadata_pb2.GetModelMetadataRequest(
                model_spec=model, metadata_field=["signature_def"]
            )
            signatures = get_model_metadata_pb2.SignatureDefMap()
            server.GetModelMetadata(query, options.timeout).metadata["signature_def"].Unpack(signatures)
            wanted = signatures.signature_def["serving_default"].inputs
            inputs = {
                name: tf.make_tensor_proto(values, wanted[name].dtype) for name, values in request.items()
            }
            answer = server.Predict(
                predict_pb2.PredictRequest(model_spec=model, inputs=inputs), options.timeout
            )
        except grpc.RpcError as error:
            raise UserError(f"{options.server}: {error.code().name}: {error.details()}") from None
    return tf.make_ndarray(answer.outputs["output_points"])


if __name__ == "__main__":
    client.run(predict, __doc__, "127.0.0.1:8500")
