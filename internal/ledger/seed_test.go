package ledger

import "flag"

// Property tests draw the same cases every time, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }
