apiVersion: v1
kind: Secret
metadata:
  name: hello
stringData:
  password: change-me
---
apiVersion: workloadkit.example.com/v1
kind: App
metadata:
  name: hello
spec:
  image: busybox:1.37
  replicas: 2
  files:
    index.html: Hello!
  ports:
    - name: http
      port: 8080
  podTemplate:
    spec:
      terminationGracePeriodSeconds: 2
      containers:
        - name: app
          command: [httpd, -f, -p, "8080"]
          workingDir: /etc/app # what httpd serves; the runtime creates it if no files are mounted
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef:
                  name: hello
                  key: password
