# Any number of replicas can share these settings, because each leases its own node. Before the first
# start, create the Secret `orders` and run `orders init` once, as the README shows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 3
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      # This is longer than the service's wait for open requests, so that it can release its node.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      containers:
        - name: orders
          image: orders:0.1.0
          env:
            - name: LISTEN
              value: 0.0.0.0:3000
          # The Secret holds DATABASE_URL and COREFLAKE_KEYS.
          envFrom:
            - secretRef:
                name: orders
          ports:
            - name: http
              containerPort: 3000
          # A start can wait up to 90 seconds for a free node.
          startupProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /livez, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            runAsNonRoot: true
            runAsUser: 65534
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
