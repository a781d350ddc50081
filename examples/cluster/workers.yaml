# Workers on Kubernetes, from the image of the Dockerfile beside this file. This has not been run.
# The secret toolfit-workers holds the providers' keys, TEMPORAL_API_KEY and the store's credentials.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolfit-workers
spec:
  replicas: 10
  selector:
    matchLabels: {app: toolfit-worker}
  template:
    metadata:
      labels: {app: toolfit-worker}
    spec:
      # A worker finishes its trials on SIGTERM. Allow the longest trial, with its setup and its check.
      terminationGracePeriodSeconds: 900
      # An experiment can read whatever the worker can.
      automountServiceAccountToken: false
      # Kubernetes allows an unmasked /proc only in a pod with a user namespace of its own.
      hostUsers: false
      containers:
        - name: worker
          image: registry.example.com/toolfit-worker:1
          args: [--jobs, "2"]
          env:
            - {name: TEMPORAL_ADDRESS, value: "temporal.example.com:7233"}
            - {name: TEMPORAL_NAMESPACE, value: toolfit}
            - {name: TOOLFIT_STORE, value: "s3://toolfit-trials?region=eu-west-1"}
          envFrom:
            - secretRef: {name: toolfit-workers}
          resources:
            # A trial may take 4 GB of memory and as much disk, unless its experiment says otherwise.
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 4Gi}
            limits: {memory: 9Gi, ephemeral-storage: 12Gi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            # Bubblewrap makes namespaces and mounts a new /proc. The usual profiles and the masked /proc forbid that.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
