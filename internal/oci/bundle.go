package oci

// The labels that say what an image holds, in the order in which opm tests them.
const (
	LabelDatabase = "operators.operatorframework.io.index.database.v1"
	LabelConfigs  = "operators.operatorframework.io.index.configs.v1"
	LabelBundle   = "operators.operatorframework.io.bundle.package.v1"
)
