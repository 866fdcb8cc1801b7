//! The server for `http.sh`: so plain that the clients' time is what is measured.
//!
//! It prints its port. `/items/N` gives a JSON item, and `/count` says how many items were asked for since the last
//! `/count`.

use std::io::{BufRead, BufReader, Result, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};

static COUNT: AtomicU64 = AtomicU64::new(0);

fn main() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("{}", listener.local_addr()?.port());
    for stream in listener.incoming().flatten() {
        std::thread::spawn(move || serve(&stream));
    }
    Ok(())
}

fn serve(mut stream: &TcpStream) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(request) = lines.next() {
        lines.find(String::is_empty);
        let body = match request.split(' ').nth(1).and_then(|path| path.strip_prefix("/items/")) {
            Some(id) => {
                COUNT.fetch_add(1, Ordering::Relaxed);
                format!(r#"{{"id":{id},"name":"item {id}","tags":["new","tea"],"price":{{"amount":12.5}}}}"#)
            }
            None => COUNT.swap(0, Ordering::Relaxed).to_string(),
        };
        let head = format!("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    }
    Ok(())
}
