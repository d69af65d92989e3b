"""Fields, bulk SQL, cursors and transactions, which all apps share."""
