# Four shards in one trace. Name an image that has `haibun` on PATH and the project as its working directory, and then:
#
#   kubectl create -f kubernetes-shards.yml
#   kubectl wait job/haibun-shards --for=condition=complete --timeout=1h
#   kubectl create -f kubernetes-merge.yml
#
# Delete both with `kubectl delete -f` before the next run, so that no report is stale.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: haibun-reports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: haibun-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: your-haibun-image
          command: [sh, -ec]
          # A shard whose tests failed succeeds, or Kubernetes would run them again until they pass. The merge fails.
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              TRACEPARENT=$(haibun traceparent --from "$JOB_UID")
              export TRACEPARENT
              haibun --shard "$shard/$SHARDS" --format "json:$REPORTS/shards/$shard.json" || [ "$?" -le 2 ]
          env:
            - name: SHARDS # The same as `completions`.
              value: "4"
            - name: REPORTS
              value: /reports
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: http://otel-collector:4318
            - name: JOB_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          volumeMounts:
            - name: reports
              mountPath: /reports
      volumes:
        - name: reports
          persistentVolumeClaim:
            claimName: haibun-reports
