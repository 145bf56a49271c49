# What `dev` creates in place of the Secret that a real cluster has. Point it at a PostgreSQL of your own.
apiVersion: v1
kind: Secret
metadata:
  name: shop-staging
stringData:
  database-url: postgresql://shop:shop@127.0.0.1/shop
  webhook-key: only-for-development
