# The suite in three pods, each with 64 MiB of /dev/shm. They leave their records in one volume;
# once the job is complete, `loaderlab report /results` merges them and gives the verdict.
# Name your own image, made from ci/Dockerfile, and a claim that is ReadWriteMany.
apiVersion: batch/v1
kind: Job
metadata:
  name: loaderlab
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimit: 3
  activeDeadlineSeconds: 3600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: suite
          image: loaderlab
          imagePullPolicy: IfNotPresent
          command: [/opt/loaderlab/ci/shard, --shm, 64m, --out, "/results/$(JOB_COMPLETION_INDEX)"]
          env:
            - name: SHARD_COUNT # as completions
              value: "3"
            - name: RUN_ID # so that an earlier job's records cannot stand in for a pod that failed
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
            - name: JOB_COMPLETION_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: shm, mountPath: /dev/shm}
            - {name: results, mountPath: /results}
      volumes:
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 64Mi} # as --shm
        - name: results
          persistentVolumeClaim: {claimName: loaderlab-results}
