# Plays site.yml in four slices, one pod each. docs/fleets.md shows how to start it and read the outcome.
apiVersion: batch/v1
kind: Job
metadata:
  name: prov
spec:
  completionMode: Indexed
  completions: 4 # the N of --slice below
  parallelism: 4
  # A slice that fails, or whose pod is lost, is not played again and does not stop the others.
  backoffLimitPerIndex: 0
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: prov
          image: prov:0.1.0 # from `make image`, under the name that your registry has for it
          workingDir: /project
          args:
            - play
            - site.yml
            - --inventory=hosts
            - --strict
            - --slice=$(JOB_COMPLETION_INDEX)/4
            - --output=json
            - --user=deploy
            - --private-key=/secrets/key
            - --ssh-extra-args=-o UserKnownHostsFile=/secrets/known_hosts -o StrictHostKeyChecking=yes
          env:
            - name: JOB_COMPLETION_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: project, mountPath: /project, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: project
          persistentVolumeClaim:
            claimName: prov-project
            readOnly: true
        - name: secrets
          secret:
            secretName: prov-ssh
            defaultMode: 0440 # root owns the files, and prov reads them through fsGroup
            items:
              - {key: key, path: key}
              - {key: known_hosts, path: known_hosts}
        - name: tmp
          emptyDir: {}
