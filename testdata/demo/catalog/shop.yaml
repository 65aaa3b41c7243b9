schema: olm.package
name: shop
defaultChannel: stable
---
schema: olm.channel
package: shop
name: stable
entries:
  - name: shop.v1.0.0
  - name: shop.v1.1.0
    replaces: shop.v1.0.0
  - name: shop.v2.0.0
    replaces: shop.v1.1.0
---
schema: olm.bundle
package: shop
name: shop.v1.0.0
image: registry.example/shop:1.0.0
properties:
  - type: olm.package
    value: {packageName: shop, version: 1.0.0}
  - type: olm.gvk
    value: {group: shop.example.com, version: v1, kind: Storefront}
---
schema: olm.bundle
package: shop
name: shop.v1.1.0
image: registry.example/shop:1.1.0
properties:
  - type: olm.package
    value: {packageName: shop, version: 1.1.0}
  - type: olm.gvk
    value: {group: shop.example.com, version: v1, kind: Storefront}
  - type: olm.package.required
    value: {packageName: ledger, versionRange: ">=1.0.0"}
---
schema: olm.bundle
package: shop
name: shop.v2.0.0
image: registry.example/shop:2.0.0
properties:
  - type: olm.package
    value: {packageName: shop, version: 2.0.0}
  - type: olm.gvk
    value: {group: shop.example.com, version: v1, kind: Storefront}
  - type: olm.package.required
    value: {packageName: ledger, versionRange: ">=1.0.0"}
  - type: olm.gvk.required
    value: {group: courier.example.com, version: v1, kind: Queue}
relatedImages:
  - name: web
    image: registry.example/shop-web:2.0.0
