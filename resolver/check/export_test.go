package check

// CheckCatalogs is Catalogs with a switch for the memo.
var CheckCatalogs = checkCatalogs
