# MODEL="$PWD/models/tfpcd" docker compose -f export/compose.yaml up
# MODEL is the absolute path of the output of `tfpcd export`. Setting BATCHING=on adds batching.config.
services:
  tfpcd:
    image: tensorflow/serving:2.21.0
    command: >-
      --model_config_file=/config/models.config
      --rest_api_timeout_in_ms=300000
      ${BATCHING:+--enable_batching --batching_parameters_file=/config/batching.config}
    ports:
      # The server has no authentication, so only this machine can reach it.
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    volumes:
      - ${MODEL:?Set MODEL to the absolute path of the output of tfpcd export}:/models/tfpcd:ro
      - ./models.config:/config/models.config:ro
      - ./batching.config:/config/batching.config:ro
