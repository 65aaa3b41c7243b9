package olmrules

// GeneratedByAnnotation names, on a dependency's Subscription, the InstallPlan that created the Subscription.
const GeneratedByAnnotation = "olm.generated-by"
