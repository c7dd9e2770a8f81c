- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:39Z"
    name: owner
    namespace: halfway-deleted
    resourceVersion: "434"
    uid: 136b2fa5-82e7-4ecb-b0ca-36da18a321f6
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2027-01-03T02:21:39Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:39Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:39Z"
    name: data-main-0
    namespace: halfway-deleted
    resourceVersion: "451"
    uid: 4c87143f-4c71-4c9f-aaf7-3bcf88a13390
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-4c87143f-4c71-4c9f-aaf7-3bcf88a13390
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2027-01-03T02:21:39Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:39Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:39Z"
    name: data-main-1
    namespace: halfway-deleted
    resourceVersion: "466"
    uid: c37ced45-912c-4b73-b2e9-5a2606d589de
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-c37ced45-912c-4b73-b2e9-5a2606d589de
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2027-01-03T02:21:39Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"63ceb0a6-5812-480d-8daa-dd803013d7d6"}: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
      manager: compat.test
      operation: Update
      time: "2027-01-03T02:21:39Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: data-main-2
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: main
      uid: 63ceb0a6-5812-480d-8daa-dd803013d7d6
    resourceVersion: "468"
    uid: 904d6aa9-6330-48c3-a965-f677de2e7ae2
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: expandable
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      workloadkit/deleting: "2"
      workloadkit/digest: 1-1db1670ebca09770e17b21f5fd319a1e.42dc9a21
    creationTimestamp: "2027-01-03T02:21:39Z"
    generation: 2
    labels:
      workloadkit/set: c027a87e6638cc02481a6453d793202c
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
            k:{"uid":"136b2fa5-82e7-4ecb-b0ca-36da18a321f6"}: {}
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
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:name: {}
          f:volumeClaimTemplates: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:39Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:collisionCount: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:replicas: {}
          f:updateRevision: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:39Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/deleting: {}
        f:spec:
          f:replicas: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: main
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 136b2fa5-82e7-4ecb-b0ca-36da18a321f6
    resourceVersion: "487"
    uid: 63ceb0a6-5812-480d-8daa-dd803013d7d6
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: ""
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - env:
          - name: A
          image: web:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: expandable
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 0
    collisionCount: 0
    currentRevision: main-857b58df58
    observedGeneration: 2
    replicas: 0
    updateRevision: main-857b58df58
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          containers:
          - env:
            - name: A
            image: web:1
            imagePullPolicy: IfNotPresent
            name: app
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      workloadkit/digest: 1-1db1670ebca09770e17b21f5fd319a1e.42dc9a21
    creationTimestamp: "2027-01-03T02:21:39Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 857b58df58
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:workloadkit/digest: {}
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"63ceb0a6-5812-480d-8daa-dd803013d7d6"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: main-857b58df58
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: main
      uid: 63ceb0a6-5812-480d-8daa-dd803013d7d6
    resourceVersion: "437"
    uid: ebb30950-c0a1-4f67-b79e-779d5fac206d
  revision: 1
