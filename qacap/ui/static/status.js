// The role goes on the lasting element: a live region that is replaced is not announced.
element.setAttribute("role", "status");
