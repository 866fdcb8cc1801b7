Activity: Starting the service with the short batch delay that commands are given
start command "{PYTHON} service.py {PROTOCOL}"
wait for output matching "listening on (\S+)" as service
waypoint the service is running

Activity: Starting the service with none of the SDK's batching settings
start command "env -u OTEL_BSP_SCHEDULE_DELAY -u OTEL_BSP_MAX_QUEUE_SIZE {PYTHON} service.py {PROTOCOL}"
wait for output matching "listening on (\S+)" as service
waypoint the service holds spans back
