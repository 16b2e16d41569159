// `convexport serve` answers this address itself, to say that it can search by meaning.
"use strict";

convexport.hasServer = false;
