apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    workloadkit/digest: 1-2abffe4101c4b933ff37162d99dc09d3.9ec8b541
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
        f:volumeClaimTemplates: {}
    manager: shop-operator
    operation: Apply
    time: "2027-01-03T02:21:37Z"
  name: db
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
  resourceVersion: "254"
  uid: a840dfde-2aae-4af8-9d4d-beb0ece5677c
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  serviceName: ""
  template:
    metadata:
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
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
      volumeMode: Filesystem
    status:
      phase: Pending
status:
  availableReplicas: 0
  replicas: 0
