apiVersion: v1
kind: Namespace
metadata:
  name: app-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
