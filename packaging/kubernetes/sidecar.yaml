# heapwatch beside one application, where nothing may run host-wide. Replace the `app` container with yours.
# A StatefulSet gives each replica a volume that outlives it, so the snapshot before an OOM kill is still there.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders
spec:
  serviceName: orders
  selector:
    matchLabels:
      app.kubernetes.io/name: orders
  template:
    metadata:
      labels:
        app.kubernetes.io/name: orders
        heapwatch/scrape: 'true'
    spec:
      shareProcessNamespace: true
      containers:
        - name: app
          image: orders:1.0
        - name: heapwatch
          image: heapwatch:0.1.0
          args:
            - serve
            - --listen=:7878
            - --insecure-http
            - --metrics-token-file=/etc/heapwatch/tokens/metrics
            - --max-cache=256MiB
          ports:
            - name: heapwatch
              containerPort: 7878
          # No probes: a sidecar that is not ready would take the application out of service.
          resources:
            requests: { cpu: 20m, memory: 64Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # An application under a seccomp filter is captured by copy. For fork, take the DaemonSet's context.
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID, SYS_CHROOT, SYS_PTRACE]
          volumeMounts:
            - { name: heapwatch-state, mountPath: /var/lib/heapwatch }
            - { name: heapwatch-tokens, mountPath: /etc/heapwatch/tokens, readOnly: true }
      volumes:
        - name: heapwatch-tokens
          secret: { secretName: heapwatch-tokens, defaultMode: 256 }
  volumeClaimTemplates:
    - metadata:
        name: heapwatch-state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 3Gi }
