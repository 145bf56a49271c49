# What `dev` creates in place of the Secrets that a real cluster has. Point the first at a PostgreSQL of your own.
apiVersion: v1
kind: Secret
metadata:
  name: shop-staging
stringData:
  database-url: postgresql://shop:shop@127.0.0.1/shop
  webhook-key: only-for-development
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-staging-admins
stringData:
  developer: only-for-development
