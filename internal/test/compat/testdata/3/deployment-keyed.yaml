apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    workloadkit/digest: 1-ddaafbb2e88ac53815ea866d40f05801.62b7b6b5
  creationTimestamp: "2027-01-03T02:21:37Z"
  generation: 1
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
        f:ownerReferences:
          k:{"uid":"8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a"}: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:annotations:
              f:workloadkit/checksum: {}
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                .: {}
                f:env:
                  k:{"name":"HOST"}:
                    .: {}
                    f:name: {}
                    f:value: {}
                  k:{"name":"TOKEN"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"URL"}:
                    .: {}
                    f:name: {}
                    f:value: {}
                f:image: {}
                f:livenessProbe:
                  f:tcpSocket:
                    f:port: {}
                f:name: {}
                f:resources:
                  f:limits:
                    f:cpu: {}
              k:{"name":"proxy"}:
                .: {}
                f:image: {}
                f:name: {}
            f:tolerations: {}
            f:volumes:
              k:{"name":"config"}:
                .: {}
                f:configMap:
                  f:name: {}
                f:name: {}
    manager: shop-operator
    operation: Apply
    time: "2027-01-03T02:21:37Z"
  name: keyed
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
  resourceVersion: "266"
  uid: ae598a61-a7d7-4e4f-9759-c5cf582db0d5
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        workloadkit/checksum: 7ca68d0a9d8ca8bef955d09eeb6ccd4771bbb85e64b4fb3cf9592f4fdeef6ea8
      labels:
        app: web
    spec:
      containers:
      - env:
        - name: HOST
          value: db
        - name: URL
          value: http://$(HOST)
        - name: TOKEN
          valueFrom:
            secretKeyRef:
              key: token
              name: token
        image: web:1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          periodSeconds: 10
          successThreshold: 1
          tcpSocket:
            port: 80
          timeoutSeconds: 1
        name: app
        resources:
          limits:
            cpu: "1"
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      - image: proxy:1
        imagePullPolicy: IfNotPresent
        name: proxy
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      tolerations:
      - key: a
        operator: Exists
      - key: b
        operator: Exists
      volumes:
      - configMap:
          defaultMode: 420
          name: config
        name: config
status: {}
