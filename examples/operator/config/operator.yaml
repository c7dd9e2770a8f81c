apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-operator
  namespace: app-operator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: app-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: app-operator
    spec:
      serviceAccountName: app-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: app-operator
          args:
            - -leader-elect
            - -metrics-address=:8080
            - -probe-address=:8081
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
          # No memory limit: the cache grows with the cluster's Secrets and ConfigMaps.
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
