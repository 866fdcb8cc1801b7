# The verdict and the report of kubernetes-shards.yml. It fails if a test failed, and if a shard left no report.
apiVersion: batch/v1
kind: Job
metadata:
  name: haibun-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: your-haibun-image
          command: [sh, -ec]
          args:
            - haibun merge "$REPORTS"/shards/*.json --format "json:$REPORTS/run.json" --format "html:$REPORTS/run.html"
          env:
            - name: REPORTS
              value: /reports
          volumeMounts:
            - name: reports
              mountPath: /reports
      volumes:
        - name: reports
          persistentVolumeClaim:
            claimName: haibun-reports
