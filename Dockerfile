FROM python:3.14-slim AS build
# Such as "[torch]", for the models that need PyTorch.
ARG EXTRAS=""
RUN python -m venv /opt/samsvar
COPY . /source
RUN /opt/samsvar/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS}"

FROM python:3.14-slim
# A new volume takes its owner from this folder.
RUN useradd --uid 10001 --user-group --home-dir /data samsvar && install -d -m 700 -o samsvar -g samsvar /data
COPY --from=build /opt/samsvar /opt/samsvar
ENV PATH=/opt/samsvar/bin:$PATH SAMSVAR_HOME=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["samsvar", "serve", "--host", "0.0.0.0"]
