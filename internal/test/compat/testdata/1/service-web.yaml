apiVersion: v1
kind: Service
metadata:
  annotations:
    workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251
  creationTimestamp: "2026-12-25T05:17:20Z"
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
        f:ownerReferences:
          k:{"uid":"ca0d05ae-c281-47e8-be69-f8be0add048f"}: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T05:17:20Z"
  name: web
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: ca0d05ae-c281-47e8-be69-f8be0add048f
  resourceVersion: "228"
  uid: c7ac7a68-7534-4228-b23e-90caa36c8826
spec:
  clusterIP: 10.96.19.129
  clusterIPs:
  - 10.96.19.129
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
