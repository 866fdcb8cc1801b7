CREATE TABLE IF NOT EXISTS products (name TEXT PRIMARY KEY, price INTEGER NOT NULL, stock INTEGER NOT NULL CHECK (stock >= 0));
CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, customer TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS order_lines (
    order_id INTEGER NOT NULL REFERENCES orders,
    product TEXT NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL CHECK (quantity > 0),
    PRIMARY KEY (order_id, product)
);

INSERT OR IGNORE INTO products VALUES ('Tea', 4, 1000), ('Coffee', 6, 1000), ('Cocoa', 5, 20);
INSERT OR IGNORE INTO orders VALUES (1, 'ada'), (2, 'ada'), (3, 'ada');
INSERT OR IGNORE INTO order_lines VALUES (1, 'Tea', 2), (2, 'Coffee', 1), (2, 'Tea', 1), (3, 'Cocoa', 3);
