# One heapwatch on each node, watching every .NET process there. docs/install.md has the steps.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: heapwatch
  labels:
    app.kubernetes.io/name: heapwatch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: heapwatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: heapwatch
        heapwatch/scrape: 'true'
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: heapwatch
          image: heapwatch:0.1.0
          args:
            - serve
            - --listen=:7878
            # Only the metrics token crosses the pod network. To encrypt that too, give --tls-cert and --tls-key.
            - --insecure-http
            - --metrics-token-file=/etc/heapwatch/tokens/metrics
            - --max-cache=512MiB
          ports:
            - name: heapwatch
              containerPort: 7878
          readinessProbe:
            httpGet: { path: /healthz, port: heapwatch }
          livenessProbe:
            httpGet: { path: /healthz, port: heapwatch }
            periodSeconds: 30
            failureThreshold: 5
          resources:
            # The CPU request is heapwatch's share of a busy node, also while a target waits for it. Set no CPU limit.
            requests: { cpu: 250m, memory: 256Mi }
            # A capture that would not fit is refused, with the reason. Large heaps need more.
            limits: { memory: 2Gi }
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID, SYS_ADMIN, SYS_CHROOT, SYS_NICE, SYS_PTRACE]
            # Under a filter, heapwatch cannot read its targets' filters, and so cannot capture them by precopy or fork.
            seccompProfile: { type: Unconfined }
            # The default profile forbids tracing the processes of other profiles. Needs Kubernetes 1.30.
            appArmorProfile: { type: Unconfined }
          volumeMounts:
            - { name: state, mountPath: /var/lib/heapwatch }
            - { name: scratch, mountPath: /var/tmp }
            - { name: tokens, mountPath: /etc/heapwatch/tokens, readOnly: true }
            - { name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true }
            - { name: container-logs, mountPath: /var/log/containers, readOnly: true }
      volumes:
        - name: state
          hostPath: { path: /var/lib/heapwatch, type: DirectoryOrCreate }
        # For `heapwatch snapshot` and the other commands that work without the daemon.
        - name: scratch
          emptyDir: {}
        - name: tokens
          secret: { secretName: heapwatch-tokens, defaultMode: 256 }
        # The limits of every pod and container, and heapwatch's own.
        - name: cgroups
          hostPath: { path: /sys/fs/cgroup, type: Directory }
        # Links whose names give each container's pod and namespace. The logs that they point to are not mounted.
        - name: container-logs
          hostPath: { path: /var/log/containers, type: DirectoryOrCreate }
