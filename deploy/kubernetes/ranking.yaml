apiVersion: batch/v1
kind: CronJob
metadata:
  name: rollrank-ranking
spec:
  schedule: "0 1 * * *"
  timeZone: Asia/Seoul # Keep it equal to ROLLRANK_ZONE below.
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 43200 # Start up to 12 hours late, which is still the same day.
  jobTemplate:
    spec:
      activeDeadlineSeconds: 10800
      backoffLimit: 5
      podFailurePolicy:
        rules:
          - action: FailJob # Bad settings and held input need a person.
            onExitCodes: {operator: In, values: [2, 4]}
          - action: Ignore # An eviction does not use up a retry.
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 60 # To cancel a remote job and record that.
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: rollrank
              image: rollrank
              args: [run, --anchor, yesterday, --catch-up, "7"]
              env: [{name: ROLLRANK_ZONE, value: Asia/Seoul}]
              envFrom: [{secretRef: {name: rollrank}}]
              resources:
                requests: {cpu: "1", memory: 512Mi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
