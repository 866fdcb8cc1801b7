# Prometheus scrapes nothing here: the collector pushes to it.
otlp:
  # Labels to group runs by. The service's name is always there, as `job`.
  promote_resource_attributes:
    - cicd.pipeline.name
    - cicd.pipeline.task.name
    - vcs.repository.name

storage:
  tsdb:
    # Lets `haibun send` deliver the metrics of a run that ended earlier.
    out_of_order_time_window: 1d
