# qacap with its models, for an organisation that keeps photos in house. See docs/guides/space.md.
FROM python:3.11-slim

COPY requirements.txt /src/
# The CPU build of torch, which is several GB smaller than PyPI's.
RUN pip install --no-cache-dir --extra-index-url https://download.pytorch.org/whl/cpu \
    --requirement /src/requirements.txt
COPY pyproject.toml README.md LICENSE /src/
COPY qacap /src/qacap
RUN pip install --no-cache-dir --no-deps /src && useradd --create-home qacap && install -d -o qacap /data

USER qacap
WORKDIR /home/qacap
# Downloads every base model.
RUN qacap caption /src/qacap/study/example_study/photos/cat.jpg --context "A cat." \
    --model dualnet --model context-gru

ENV HF_HUB_OFFLINE=1 GRADIO_SERVER_NAME=0.0.0.0 QACAP_STORAGE=/data
# A proxy reaches the container from Docker's own network. The rate limits count whom it names.
ENV FORWARDED_ALLOW_IPS=127.0.0.1,172.16.0.0/12
VOLUME /data
EXPOSE 7860
CMD ["qacap", "serve"]
